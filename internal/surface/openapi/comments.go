package openapi

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
)

// comments finds the doc comments of this module's structs in its source.
type comments struct {
	root string
	// packages has, by import path, the comments on "Type." and on "Type.Field".
	packages map[string]map[string]string
	err      error
}

// on returns the comment on a field, or with no field, on the type.
func (c *comments) on(goType reflect.Type, field string) string {
	dir, ours := strings.CutPrefix(goType.PkgPath(), module)
	if ours && c.packages[dir] == nil {
		c.packages[dir] = c.read(filepath.Join(c.root, dir))
	}
	return c.packages[dir][goType.Name()+"."+field]
}

func (c *comments) read(dir string) map[string]string {
	found := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go")) // The pattern is sound.
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			c.err = err
			continue
		}
		for _, declaration := range file.Decls {
			if general, is := declaration.(*ast.GenDecl); is && general.Tok == token.TYPE {
				addComments(found, general)
			}
		}
	}
	return found
}

func addComments(found map[string]string, declaration *ast.GenDecl) {
	for _, spec := range declaration.Specs {
		named := spec.(*ast.TypeSpec)
		object, isStruct := named.Type.(*ast.StructType)
		if !isStruct {
			continue
		}
		found[named.Name.Name+"."] = withoutMarkers(declaration.Doc)
		for _, field := range object.Fields.List {
			for _, name := range field.Names {
				found[named.Name.Name+"."+name.Name] = withoutMarkers(field.Doc)
			}
		}
	}
}

func withoutMarkers(comment *ast.CommentGroup) string {
	var words []string
	for line := range strings.Lines(comment.Text()) {
		if !strings.HasPrefix(line, "+") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " ")
}
