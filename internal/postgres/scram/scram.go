// Package scram makes and checks SCRAM-SHA-256 verifiers in the form that PostgreSQL stores,
// so that a password can be set without ever being sent to the server.
package scram

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// PostgreSQL's own defaults.
	iterations = 4096
	saltLength = 16

	// A verifier may come from outside, and its count decides how long Matches works.
	maxIterations = 1 << 20
)

// ErrUnusablePassword is returned for a password that no client could send.
var ErrUnusablePassword = errors.New("the password is empty or contains a NUL byte")

var verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$(\d+):([^$]+)\$`)

// Verifier returns a freshly salted verifier for CREATE ROLE ... PASSWORD.
func Verifier(password string) (string, error) {
	salt := make([]byte, saltLength)
	if _, err := rand.Read(salt); err != nil {
		return "", fmt.Errorf("make a salt: %w", err)
	}
	return derive(password, salt, iterations)
}

// Matches reports whether verifier was made from password. A malformed verifier matches nothing.
func Matches(verifier, password string) bool {
	parts := verifierForm.FindStringSubmatch(verifier)
	if parts == nil {
		return false
	}
	count, err := strconv.Atoi(parts[1])
	if err != nil || count < 1 || count > maxIterations {
		return false
	}
	salt, err := base64.StdEncoding.DecodeString(parts[2])
	if err != nil {
		return false
	}
	derived, err := derive(password, salt, count)
	return err == nil && hmac.Equal([]byte(derived), []byte(verifier))
}

// derive follows RFC 5802, section 3.
func derive(password string, salt []byte, count int) (string, error) {
	if password == "" || strings.ContainsRune(password, 0) {
		return "", ErrUnusablePassword
	}
	salted, err := pbkdf2.Key(sha256.New, Prepare(password), salt, count, sha256.Size)
	if err != nil {
		return "", fmt.Errorf("derive a SCRAM key: %w", err)
	}
	storedKey := sha256.Sum256(sign(salted, "Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s",
		count, encode(salt), encode(storedKey[:]), encode(sign(salted, "Server Key"))), nil
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
