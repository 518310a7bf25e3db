package protocol

// TakeoverKey, in the cluster's ConfigMap, holds a Takeover while the members have a part in one.
const TakeoverKey = "takeover"

// Takeover is what the leader is to do with the server that it follows, and with its data afterwards.
type Takeover struct {
	// ID is new for each try of the cutover.
	ID string `json:"id"`
	// Stop has it shut that server down. Before, it only prepares.
	Stop bool `json:"stop,omitempty"`
	// Replicas is how many other members must have that server's last record.
	Replicas int `json:"replicas,omitempty"`
	// Tidy is SQL for each database, once the leader is the primary.
	Tidy string `json:"tidy,omitempty"`
}

// TakeoverStatus is the leader's answer.
type TakeoverStatus struct {
	ID         string `json:"id"`
	IsPrepared bool   `json:"isPrepared,omitempty"`
	// HasAll is true once it and its replicas have the record of that server's shutdown.
	HasAll  bool   `json:"hasAll,omitempty"`
	IsTidy  bool   `json:"isTidy,omitempty"`
	Problem string `json:"problem,omitempty"`
}
