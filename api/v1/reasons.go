package v1

// The reasons of conditions. docs/troubleshooting.md says what each means, and what to do about it.

// Any kind.
const (
	ReasonReady              = "Ready"
	ReasonUnseen             = "Unseen"
	ReasonUnknown            = "Unknown"
	ReasonInvalidSpec        = "InvalidSpec"
	ReasonNameConflict       = "NameConflict"
	ReasonRequestRefused     = "RequestRefused"
	ReasonRetrying           = "Retrying"
	ReasonRenderFailed       = "RenderFailed"
	ReasonInvalidObject      = "InvalidObject"
	ReasonWaitingForWatch    = "WaitingForWatch"
	ReasonWaitingForDeletion = "WaitingForDeletion"
	ReasonDeleting           = "Deleting"
	ReasonInternalError      = "InternalError"
)

// Clusters: starting.
const (
	ReasonWaitingForVolumes    = "WaitingForVolumes"
	ReasonStarting             = "Starting"
	ReasonVolumeUnreadable     = "VolumeUnreadable"
	ReasonVolumesDiffer        = "VolumesDiffer"
	ReasonDataLost             = "DataLost"
	ReasonInitializationFailed = "InitializationFailed"
	ReasonSourceUnavailable    = "SourceUnavailable"
	ReasonSourceIgnored        = "SourceIgnored"
	ReasonJobsDisabled         = "JobsDisabled"
	ReasonRestoreFailed        = "RestoreFailed"
	ReasonImportFailed         = "ImportFailed"
	ReasonCopyFailed           = "CopyFailed"
	ReasonWaitingForSQL        = "WaitingForSQL"
)

// Clusters: a member that fails.
const (
	ReasonPodRefused          = "PodRefused"
	ReasonUnschedulable       = "Unschedulable"
	ReasonClaimNotBound       = "ClaimNotBound"
	ReasonMountFailed         = "MountFailed"
	ReasonImageNotPulled      = "ImageNotPulled"
	ReasonContainerNotStarted = "ContainerNotStarted"
	ReasonContainerCrashed    = "ContainerCrashed"
	ReasonOutOfMemory         = "OutOfMemory"
	ReasonPostgresFailed      = "PostgresFailed"
)

// Clusters: running.
const (
	ReasonUpdating            = "Updating"
	ReasonReloading           = "Reloading"
	ReasonRollingOut          = "RollingOut"
	ReasonRestarting          = "Restarting"
	ReasonScalingDown         = "ScalingDown"
	ReasonSwitchingOver       = "SwitchingOver"
	ReasonLeavingNode         = "LeavingNode"
	ReasonRebuilding          = "Rebuilding"
	ReasonSynchronizing       = "Synchronizing"
	ReasonMembersNotReady     = "MembersNotReady"
	ReasonNoPrimary           = "NoPrimary"
	ReasonLockNotRenewed      = "LockNotRenewed"
	ReasonTokenRefused        = "TokenRefused"
	ReasonInvalidSettings     = "InvalidSettings"
	ReasonCannotRebuild       = "CannotRebuild"
	ReasonCheckingImage       = "CheckingImage"
	ReasonImageRefused        = "ImageRefused"
	ReasonStaleIndexes        = "StaleIndexes"
	ReasonRebuildingIndexes   = "RebuildingIndexes"
	ReasonFenced              = "Fenced"
	ReasonFenceRefused        = "FenceRefused"
	ReasonDiskFull            = "DiskFull"
	ReasonNoStorageClass      = "NoStorageClass"
	ReasonResizing            = "Resizing"
	ReasonCannotExpand        = "CannotExpand"
	ReasonMovingVolumes       = "MovingVolumes"
	ReasonCorrectingClaims    = "CorrectingClaims"
	ReasonVolumeTooSmall      = "VolumeTooSmall"
	ReasonPoolerNotReady      = "PoolerNotReady"
	ReasonPoolerRollingOut    = "PoolerRollingOut"
	ReasonChangingCertificate = "ChangingCertificate"
	ReasonInvalidCertificate  = "InvalidCertificate"
	ReasonHibernating         = "Hibernating"
	ReasonHibernated          = "Hibernated"
	ReasonPaused              = "Paused"
	ReasonStandby             = "Standby"
	ReasonPromoting           = "Promoting"
	ReasonNotStreaming        = "NotStreaming"
)

// Clusters: takeovers.
const (
	ReasonTakingOver     = "TakingOver"
	ReasonTakeoverFailed = "TakeoverFailed"
)

// Clusters: major upgrades.
const (
	ReasonCheckingUpgrade = "CheckingUpgrade"
	ReasonUpgrading       = "Upgrading"
	ReasonUpgradingOnline = "UpgradingOnline"
	ReasonUpgradeWaiting  = "UpgradeWaiting"
	ReasonUpgradeRefused  = "UpgradeRefused"
	ReasonUpgradeFailed   = "UpgradeFailed"
	ReasonVersionMismatch = "VersionMismatch"
)

// Durability.
const (
	ReasonSynchronous     = "Synchronous"
	ReasonCommitsWait     = "CommitsWait"
	ReasonOneCopy         = "OneCopy"
	ReasonSingleMember    = "SingleMember"
	ReasonAsynchronous    = "Asynchronous"
	ReasonUnsafeParameter = "UnsafeParameter"
	ReasonUnfenced        = "Unfenced"
)

// Restarts and storage.
const (
	ReasonUpToDate         = "UpToDate"
	ReasonNone             = "None"
	ReasonPodOutdated      = "PodOutdated"
	ReasonParameterChanged = "ParameterChanged"
	ReasonVolumesOutdated  = "VolumesOutdated"
	ReasonDiskFilling      = "DiskFilling"
	ReasonCannotGrow       = "CannotGrow"
	ReasonSlotNearCap      = "SlotNearCap"
	ReasonSlotLost         = "SlotLost"
	ReasonWALGivenUp       = "WALGivenUp"
	ReasonDivergedWALKept  = "DivergedWALKept"
	ReasonOldDataKept      = "OldDataKept"
)

// Updates in waves.
const (
	ReasonSoaking = "Soaking"
	ReasonHalted  = "Halted"
)

// Backups.
const (
	ReasonArchiving             = "Archiving"
	ReasonBackedUp              = "BackedUp"
	ReasonWaiting               = "Waiting"
	ReasonNoBackup              = "NoBackup"
	ReasonInvalidBackup         = "InvalidBackup"
	ReasonKeysRefused           = "KeysRefused"
	ReasonNoSuchBucket          = "NoSuchBucket"
	ReasonWrongPassphrase       = "WrongPassphrase"
	ReasonCertificateNotTrusted = "CertificateNotTrusted"
	ReasonRepositoryUnreachable = "RepositoryUnreachable"
	ReasonRepositoryFailed      = "RepositoryFailed"
	ReasonRepositoryUsed        = "RepositoryUsed"
	ReasonRepositoryInUse       = "RepositoryInUse"
	ReasonArchivingFails        = "ArchivingFails"
	ReasonArchivingBehind       = "ArchivingBehind"
	ReasonBackupFailed          = "BackupFailed"
	ReasonArchiveGap            = "ArchiveGap"
	ReasonRivalTimeline         = "RivalTimeline"
	ReasonPending               = "Pending"
	ReasonRunning               = "Running"
	ReasonRestorable            = "Restorable"
	ReasonRestoring             = "Restoring"
	ReasonVerified              = "Verified"
	ReasonDrillFailed           = "DrillFailed"
	ReasonRepositoryDamaged     = "RepositoryDamaged"
	ReasonCorruptPages          = "CorruptPages"
	ReasonExpired               = "Expired"
	ReasonCompleted             = "Completed"
	ReasonWaitingForCluster     = "WaitingForCluster"
	ReasonNoRepository          = "NoRepository"
)

// Databases, roles and servers.
const (
	ReasonWaitingForServer     = "WaitingForServer"
	ReasonWaitingForSecret     = "WaitingForSecret"
	ReasonDatabaseNotReady     = "DatabaseNotReady"
	ReasonRoleNotFound         = "RoleNotFound"
	ReasonDatabaseNotFound     = "DatabaseNotFound"
	ReasonWaitingForNamespace  = "WaitingForNamespace"
	ReasonServerPaused         = "ServerPaused"
	ReasonServerUnreachable    = "ServerUnreachable"
	ReasonReadOnly             = "ReadOnly"
	ReasonBusy                 = "Busy"
	ReasonLocked               = "Locked"
	ReasonNotATenant           = "NotATenant"
	ReasonNotPrivileged        = "NotPrivileged"
	ReasonNamespaceNotServed   = "NamespaceNotServed"
	ReasonAccessDenied         = "AccessDenied"
	ReasonInvalidName          = "InvalidName"
	ReasonReservedName         = "ReservedName"
	ReasonInvalidSecret        = "InvalidSecret"
	ReasonLoginFailed          = "LoginFailed"
	ReasonMissingRight         = "MissingRight"
	ReasonInvalidServer        = "InvalidServer"
	ReasonExtensionUnavailable = "ExtensionUnavailable"
	ReasonExtensionMisplaced   = "ExtensionMisplaced"
	ReasonWaitingForExtension  = "WaitingForExtension"
	ReasonUnsafeSchema         = "UnsafeSchema"
	ReasonOwnerHoldsIAM        = "OwnerHoldsIAM"
	ReasonWaitingForScript     = "WaitingForScript"
	ReasonInitFailed           = "InitFailed"
	ReasonHalfDropped          = "HalfDropped"
	ReasonStatementFailed      = "StatementFailed"
	ReasonDropBlocked          = "DropBlocked"
	ReasonHandoverBlocked      = "HandoverBlocked"
	ReasonRemovingObjects      = "RemovingObjects"
	ReasonLost                 = "Lost"
)

// Publications and slots.
const (
	ReasonWaitingForTables  = "WaitingForTables"
	ReasonNoReplicaIdentity = "NoReplicaIdentity"
	ReasonWritesFail        = "WritesFail"
	ReasonCannotPublish     = "CannotPublish"
	ReasonWaitingForSlot    = "WaitingForSlot"
	ReasonWALLevelTooLow    = "WALLevelTooLow"
)
