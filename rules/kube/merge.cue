package kube

import "strings"

// #Merge lays over on base: maps deeply, and the lists below item by item. Other values are
// replaced. Items of base keep their place, and new ones follow in their own order.
#Merge: _level1

_listKeys: {
	containers: ["name"]
	initContainers: ["name"]
	env: ["name"]
	volumes: ["name"]
	imagePullSecrets: ["name"]
	resourceClaims: ["name"]
	schedulingGates: ["name"]
	sysctls: ["name"]
	volumeMounts: ["mountPath"]
	volumeDevices: ["devicePath"]
	ports: ["containerPort", "protocol"]
}

// A probe or a hook has exactly one of these.
_handlers: {exec: true, httpGet: true, tcpSocket: true, grpc: true, sleep: true}

// CUE has no recursion, so each level names the next. Only paths that both sides have are
// followed, and the deepest in a pod is spec.containers[].lifecycle.preStop.httpGet.port.
_level1: _mergeWith & {next: _level2}
_level2: _mergeWith & {next: _level3}
_level3: _mergeWith & {next: _level4}
_level4: _mergeWith & {next: _level5}
_level5: _mergeWith & {next: _level6}
_level6: _mergeWith & {next: _level7}
_level7: {base: _, over: _, out: over}

_mergeWith: {
	next: _
	B=base: {...}
	O=over: {...}
	let newHandlers = [for key, value in O if _handlers[key] != _|_ if (value & {...}) != _|_ {key}]
	out: {
		for key, value in B if O[key] == _|_ if _handlers[key] == _|_ || len(newHandlers) == 0 {(key): value}
		for key, value in O {
			(key): [
				if B[key] == _|_ {value},
				if B[key] != _|_ if (value & {...}) != _|_ {(next & {base: B[key], over: value}).out},
				if B[key] != _|_ if _listKeys[key] != _|_ if (value & [...]) != _|_ {
					let ours = (_indexed & {items: B[key], by: _listKeys[key]}).index
					let theirs = (_indexed & {items: value, by: _listKeys[key]}).index
					[
						for entry in ours.list let change = theirs.map[entry.id] {
							if change == _|_ {entry.item}

							// A variable has a value or a valueFrom, never both.
							if change != _|_ if key == "env" {change}
							if change != _|_ if key != "env" {(next & {base: entry.item, over: change}).out}
						},
						for entry in theirs.list if ours.map[entry.id] == _|_ {entry.item},
					]
				},
				value,
			][0]
		}
	}
}

_indexed: {
	items: [...]
	by: [...string]
	index: {
		list: [for each in items {item: each, id: strings.Join([for field in by if each[field] != _|_ {"\(each[field])"}], "/")}]
		map: {for entry in list {(entry.id): entry.item}}
	}
}
