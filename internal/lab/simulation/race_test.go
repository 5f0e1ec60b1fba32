//go:build race

package simulation

func init() { slowBuild = true }
