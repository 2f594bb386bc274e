// Package migrations embeds the numbered SQL files that build Bridge's database.
//
// A file that has been released is never edited; a change is a new file.
package migrations

import "embed"

// FS holds the migrations, in the format of goose.
//
//go:embed *.sql
var FS embed.FS
