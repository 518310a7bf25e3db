package kube

// #Merge lays over on base: maps deeply, and the lists below item by item. Other values are
// replaced. Items of base keep their place, and new ones follow in their own order.
#Merge: _level1

_listKeys: {
	containers:     "name"
	initContainers: "name"
	env:            "name"
	volumes:        "name"
	volumeMounts:   "mountPath"
	ports:          "containerPort"
}

// CUE has no recursion, so each level names the next. Only paths that both sides have are
// followed, and none in a rendered pod is deeper than this.
_level1: _mergeWith & {next: _level2}
_level2: _mergeWith & {next: _level3}
_level3: _mergeWith & {next: _level4}
_level4: _mergeWith & {next: _level5}
_level5: _mergeWith & {next: _level6}
_level6: {base: _, over: _, out: over}

_mergeWith: {
	next: _
	B=base: {...}
	O=over: {...}
	out: {
		for key, value in B if O[key] == _|_ {(key): value}
		for key, value in O {
			(key): [
				if B[key] == _|_ {value},
				if B[key] != _|_ if (value & {...}) != _|_ {(next & {base: B[key], over: value}).out},
				if B[key] != _|_ if _listKeys[key] != _|_ if (value & [...]) != _|_ {
					let id = _listKeys[key]
					let ours = {for item in B[key] {"\(item[id])": item}}
					let theirs = {for item in value {"\(item[id])": item}}
					[
						for item in B[key] let change = theirs["\(item[id])"] {
							if change == _|_ {item}

							// A variable has a value or a valueFrom, never both.
							if change != _|_ if key == "env" {change}
							if change != _|_ if key != "env" {(next & {base: item, over: change}).out}
						},
						for item in value if ours["\(item[id])"] == _|_ {item},
					]
				},
				value,
			][0]
		}
	}
}
