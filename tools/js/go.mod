// Keeps the Go files that some npm packages carry out of the main module.
module example.com/fission-bundle/tools/js

go 1.26.0
