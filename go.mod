module github.com/weft-gpu/weft

go 1.26.0

tool github.com/weft-gpu/weft/cmd/weftgen

require (
	github.com/alecthomas/kong v1.17.0
	github.com/bep/imagemeta v1.1.0
	github.com/ebitengine/purego v0.11.3
	github.com/google/renameio/v2 v2.0.2
	github.com/x448/float16 v0.8.4
	golang.org/x/sys v0.51.0
	golang.org/x/tools v0.54.0
	pgregory.net/rapid v1.3.0
)

require (
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/text v0.43.0 // indirect
)
