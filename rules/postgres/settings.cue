package postgres

import "encoding/json"

// New parameters and hba lines reach Patroni only after the members have started a throw-away server
// with them. Until then it keeps the old ones. A cluster that does not run yet has no old ones, and
// its first member waits for that trial instead.

_proposedText: json.Marshal({hba: resource.spec.hba, parameters: _parameters})

// Our own defaults need no trial.
_trusted: len(resource.spec.parameters) == 0 && json.Marshal(resource.spec.hba) == json.Marshal(_defaultHBA)

_passed: [
	if facts.settingsInEffect != _|_ if facts.settingsInEffect == _proposedText {true},
	if facts.settingsAccepted != _|_ if facts.settingsAccepted == _proposedText {true},
	_trusted,
][0]

_toBeTried: !_passed

_settingsText: [if _toBeTried if facts.settingsInEffect != _|_ {facts.settingsInEffect}, _proposedText][0]
_settings: json.Unmarshal(_settingsText)
