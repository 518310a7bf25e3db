package kube

import (
	"net"
	"strings"
)

// #Connection is the text of a Secret that an application logs in with.
#Connection: {
	login: {
		username: string
		password: string
		host:     string
		port:     string
		dbname:   string
		sslmode:  string
		ca:       string

		// The sslmode that checks the server's certificate, or "", and where the application has this Secret.
		verify:    string
		mountPath: string

		// The host of a pooler, if there is one.
		pooler?: string
	}

	// libpq does not read "+" as a space.
	let escaped = {
		for key in ["username", "password", "dbname"] {
			(key): strings.Replace(net.QueryEscape(login[key]), "+", "%20", -1)
		}
	}
	let credentials = "\(escaped.username):\(escaped.password)"
	let database = "\(net.JoinHostPort(login.host, login.port))/\(escaped.dbname)"

	// No driver takes an authority from a URI, only its file. Without one, each has its own word for the system's.
	let file = "sslrootcert=\(strings.TrimSuffix(login.mountPath, "/"))/ca.crt"
	let variants = {
		"": {libpq: "sslmode=\(login.sslmode)", jdbc: libpq}
		if login.verify != "" && login.ca != "" {"verified-": {libpq: "sslmode=\(login.verify)&\(file)", jdbc: libpq}}
		if login.verify == "verify-full" && login.ca == "" {
			"verified-": {libpq: "sslmode=verify-full&sslrootcert=system", jdbc: "sslmode=verify-full&sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory"}
		}
	}

	text: {
		username: login.username
		password: login.password
		host:     login.host
		port:     login.port
		dbname:   login.dbname
		"ca.crt": login.ca
		for prefix, options in variants {
			"\(prefix)uri":      "postgresql://\(credentials)@\(database)?\(options.libpq)"
			"\(prefix)jdbc-uri": "jdbc:postgresql://\(database)?\(options.jdbc)&user=\(escaped.username)&password=\(escaped.password)"
			if login.pooler != _|_ {
				"\(prefix)pooler-uri": "postgresql://\(credentials)@\(net.JoinHostPort(login.pooler, login.port))/\(escaped.dbname)?\(options.libpq)"
			}
		}
	}
}

// MountRoot is where the verified URIs expect a Secret, under its name, unless they are told otherwise.
MountRoot: "/etc/pgsteady"
