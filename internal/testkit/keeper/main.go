// Keeper is a program that can only be a keeper; see KeeperProgram in package process.
package main

import _ "acpbridge/internal/process" // whose init does the work

func main() {}
