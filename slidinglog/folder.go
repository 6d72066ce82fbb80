package slidinglog

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/buntdb"
)

// The folder's files. Their names carry the format version.
const (
	countsFile = "counts.v1.db"
	secretFile = "secret.v1"
	lockFile   = "lock"
)

// A file smaller than this, or one that never held this many keys, is not worth rewriting.
const (
	smallFile = 1 << 20
	fewKeys   = 100
)

// Folder is the embedded store's copy on disk. It is written behind the checks, never in their way.
type Folder struct {
	path   string
	lock   *flock.Flock
	db     *buntdb.DB
	logger *slog.Logger
	// unsaved holds the changes that a full or failing disk did not take, to be tried again.
	unsaved map[string]value
	failure error
	// keysAtPeak is the most keys that the file has held since it was last rewritten.
	keysAtPeak int
}

// OpenFolder opens or makes a data folder, which one process may use at a time.
func OpenFolder(path string, logger *slog.Logger) (*Folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(path, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another process", path)
	}
	file := filepath.Join(path, countsFile)
	db, err := buntdb.Open(file)
	if err == nil {
		err = db.SetConfig(buntdb.Config{SyncPolicy: buntdb.EverySecond, AutoShrinkPercentage: 100, AutoShrinkMinSize: smallFile})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read %s: %w", file, err), lock.Unlock())
	}
	return &Folder{path: path, lock: lock, db: db, logger: logger}, nil
}

// Secret returns the folder's own secret, which is made on first use.
func (f *Folder) Secret() (string, error) {
	file := filepath.Join(f.path, secretFile)
	stored, err := os.ReadFile(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(stored)), err
	}
	// The rename keeps a crash from leaving half a secret.
	secret := rand.Text() + rand.Text()
	draft, err := os.OpenFile(file+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = draft.WriteString(secret + "\n")
	if err = errors.Join(err, draft.Close()); err != nil {
		return "", err
	}
	return secret, os.Rename(draft.Name(), file)
}

// A stored value is its expiry (6 bytes, Unix milliseconds) and its text.
func (f *Folder) load(put func(key string, v value)) error {
	return f.db.View(func(tx *buntdb.Tx) error {
		return tx.Ascend("", func(key, stored string) bool {
			if len(stored) > timeWidth {
				put(key, value{text: stored[timeWidth:], expiresAt: readUint(stored[:timeWidth])})
			}
			return true
		})
	})
}

func (f *Folder) save(changes map[string]value, now int64) {
	if f.unsaved != nil {
		maps.Copy(f.unsaved, changes)
		changes = f.unsaved
	}
	err := f.db.Update(func(tx *buntdb.Tx) error {
		for key, v := range changes {
			if err := write(tx, key, v, now); err != nil {
				return err
			}
		}
		return nil
	})
	if f.unsaved = changes; err == nil {
		f.unsaved, err = nil, f.shrinkIfEmptied()
	}
	if err != nil && f.failure == nil {
		f.logger.Error("cannot write the data folder; counts are kept in memory until it can be", "error", err)
	}
	f.failure = err
}

func write(tx *buntdb.Tx, key string, v value, now int64) error {
	if v.expiresAt <= now {
		if _, err := tx.Delete(key); !errors.Is(err, buntdb.ErrNotFound) {
			return err
		}
		return nil
	}
	var expiry [timeWidth]byte
	putUint(expiry[:], v.expiresAt)
	// buntdb rounds an expiry down to the second when it reloads.
	ttl := time.Duration(v.expiresAt-now)*time.Millisecond + time.Second
	_, _, err := tx.Set(key, string(expiry[:])+v.text, &buntdb.SetOptions{Expires: true, TTL: ttl})
	return err
}

// shrinkIfEmptied frees the disk after a flood. By itself buntdb rewrites only a file that grows.
func (f *Folder) shrinkIfEmptied() error {
	var keys int
	if err := f.db.View(func(tx *buntdb.Tx) (err error) { keys, err = tx.Len(); return err }); err != nil {
		return err
	}
	f.keysAtPeak = max(f.keysAtPeak, keys)
	if keys > f.keysAtPeak/4 || f.keysAtPeak < fewKeys {
		return nil
	}
	if err := f.db.Shrink(); err != nil {
		if errors.Is(err, buntdb.ErrShrinkInProcess) {
			return nil
		}
		return err
	}
	f.keysAtPeak = keys
	return nil
}

// Close lets go of the folder. It reports changes that could not be saved.
func (f *Folder) Close() error {
	return errors.Join(f.failure, f.db.Close(), f.lock.Unlock())
}
