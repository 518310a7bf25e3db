module: "pgsteady.io/rules"
language: version: "v0.17.0"
