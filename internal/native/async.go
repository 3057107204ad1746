package native

// CopyAsync copies at once.
func CopyAsync[T any](dst, src *T) { *dst = *src }

// CommitCopies has nothing to do.
func CommitCopies() {}

// AwaitCopies has nothing to wait for.
func AwaitCopies(int) {}
