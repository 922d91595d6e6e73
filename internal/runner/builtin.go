package runner

// BuiltIn returns the runtime that a short image name stands for, or "" for any other name.
func BuiltIn(name string) string {
	switch name {
	case "node", "nodejs":
		return "node"
	case "python", "python3":
		return "python"
	case "go", "golang":
		return "go"
	case "binary", "static":
		return name
	}
	return ""
}
