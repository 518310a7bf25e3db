package kube

import (
	"math"
	"regexp"
	"strconv"
)

// #Quantity is the number that a Kubernetes quantity stands for, however it is spelt.
#Quantity: {
	text: string | number
	let parts = regexp.FindSubmatch(#"^([-+]?[0-9.]+(?:[eE][-+]?[0-9]{1,3})?)([A-Za-z]*)$"#, "\(text)")
	value: math.Floor(strconv.ParseFloat(parts[1], 64) * _units[parts[2]])
}

_units: {
	"": 1
	n:  1e-9
	u:  1e-6
	m:  1e-3
	k:  1K
	M:  1M
	G:  1G
	T:  1T
	P:  1P
	E:  1000P
	Ki: 1Ki
	Mi: 1Mi
	Gi: 1Gi
	Ti: 1Ti
	Pi: 1Pi
	Ei: 1024Pi
}
