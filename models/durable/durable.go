// Package durable makes the names of stored files outlast a loss of power.
package durable

import "os"

// SyncFolder writes a folder's entries to disk. Syncing a file does not save its name.
func SyncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
