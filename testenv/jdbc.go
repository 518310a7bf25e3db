package testenv

import "context"

// InstallJDBC makes sure that java is on PATH, and returns the file of PostgreSQL's driver.
func InstallJDBC(ctx context.Context) (string, error) {
	const driver = "/usr/share/java/postgresql.jar"
	return driver, hostPackages{
		"default-jdk-headless":    provides("java", "javac"),
		"libpostgresql-jdbc-java": func() bool { return exists(driver) },
	}.install(ctx)
}
