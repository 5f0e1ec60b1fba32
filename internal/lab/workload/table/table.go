// Package table lines up what the benchmarks print.
package table

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// A Table is named rows. The zero value has none.
type Table struct{ text strings.Builder }

// Row adds a row. A tab in format starts another column.
func (t *Table) Row(name, format string, values ...any) {
	fmt.Fprintf(&t.text, "%s\t%s\n", name, fmt.Sprintf(format, values...))
}

// Break adds an empty line, after which the columns start afresh.
func (t *Table) Break() { t.text.WriteByte('\n') }

// Write prints the table.
func (t *Table) Write(to io.Writer) error {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(w, t.text.String()); err != nil {
		return err
	}
	return w.Flush()
}
