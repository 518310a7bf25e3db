package postgres

import (
	"encoding/json"
	"strings"
)

// New parameters and hba lines reach Patroni only after the members have started a throw-away server
// with them. Until then it keeps the old ones. A cluster that does not run yet has no old ones, and
// its first member waits for that check instead.

// See Settings in internal/protocol.
_proposedText: json.Marshal({hba: resource.spec.hba, parameters: _parameters, memoryMegabytes: _availableMegabytes})
_availableMegabytes: [if _memoryLimits.memory != _|_ {_memoryLimits.memory + _hugeMegabytes}, 0][0]

// They stand twice among the annotations of Patroni's ConfigMap, of which Kubernetes takes 256 KiB.
if _proposedText != _|_ if len(_proposedText) > 120Ki {
	refusals: "spec.parameters and spec.hba": "have \(len(_proposedText)) bytes as JSON, and may have 120 KiB"
}

// Our own defaults need no check, except for libraries, which an image may lack.
_trusted: len(resource.spec.parameters) == 0 && len(_libraries) == 0 && json.Marshal(resource.spec.hba) == json.Marshal(_defaultHBA)

// The proposal stands until Patroni has the settings, since that write can fail.
_isProposed: [
	if _trusted {false},
	if facts.settingsInEffect == _|_ {true},
	if facts.settingsInEffect != _|_ if facts.settingsInEffect == _proposedText {false},
	if facts.settingsInEffect != _|_ {len(_untried) > 0},
][0]

// The defaults that the last release lacked need no check either. Its agent would run one with the server's full memory.
_newDefaults: {huge_pages: true, superuser_reserved_connections: true, wal_receiver_timeout: true, wal_sender_timeout: true}
_untried: [
	if facts.settingsInEffect != _|_ if facts.settingsInEffect != _proposedText
	let old = (_decoded & {_text: facts.settingsInEffect}).out
	for differs in [
		json.Marshal(old.hba) != json.Marshal(resource.spec.hba),
		if old.memoryMegabytes != _|_ {old.memoryMegabytes != _availableMegabytes},
		for name, value in old.parameters {[if _parameters[name] != _|_ {_parameters[name] != value}, true][0]},
		for name, _ in _parameters if _newDefaults[name] == _|_ || _userParameters[name] != _|_ {old.parameters[name] == _|_},
	] if differs {differs},
]

_toBeTried: [if facts.settingsAccepted != _|_ if facts.settingsAccepted == _proposedText {false}, _isProposed][0]

_settingsText: [if _toBeTried if facts.settingsInEffect != _|_ {facts.settingsInEffect}, _proposedText][0]

// CUE reads a byte order mark, which comes with pasted text, only as an escape.
_decoded: {
	_text: string
	out:   json.Unmarshal(strings.Replace(_text, "\ufeff", "\\ufeff", -1))
}
_settings: (_decoded & {_text: _settingsText}).out
