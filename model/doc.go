// Package model holds Coordinator's nouns, their amounts and their validation.
// It does no I/O. Package manifest reads the nouns from YAML and JSON.
package model
