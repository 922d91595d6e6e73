// Command empty is the least that running a Go program can cost.
package main

func main() {}
