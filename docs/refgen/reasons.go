package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

// reasons lists the constants of a file, with a row for each group of them.
func reasons(path string) (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		return "", err
	}
	var table strings.Builder
	table.WriteString("\n## Reasons\n\nA condition has one of these reasons. [Troubleshooting](troubleshooting.md) says what each means.\n\n| About | Reasons |\n|---|---|\n")
	for _, declaration := range file.Decls {
		group := declaration.(*ast.GenDecl)
		var names []string
		for _, constant := range group.Specs {
			names = append(names, strings.ReplaceAll(constant.(*ast.ValueSpec).Values[0].(*ast.BasicLit).Value, `"`, "`"))
		}
		fmt.Fprintf(&table, "| %s | %s |\n", strings.TrimSuffix(group.Doc.Text(), ".\n"), strings.Join(names, ", "))
	}
	return table.String(), nil
}
