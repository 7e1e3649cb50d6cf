-- A tuning cache of format 1. Every later stint must read it, so this file never changes.
PRAGMA application_id = 1937010292;
PRAGMA user_version = 1;
CREATE TABLE fingerprints (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
CREATE TABLE entries (key TEXT NOT NULL, name TEXT NOT NULL, code TEXT NOT NULL,
  fingerprint INTEGER NOT NULL REFERENCES fingerprints, verdict TEXT NOT NULL,
  failed_under INTEGER NOT NULL, message TEXT, stored INTEGER NOT NULL,
  size INTEGER NOT NULL, compressed INTEGER NOT NULL, value BLOB NOT NULL,
  UNIQUE (key, name, code, fingerprint));
INSERT INTO fingerprints VALUES (1, 'cpu: the one that runs the test'), (2, 'cpu: another');
INSERT INTO entries VALUES
  ('matmul 512', 'tiled', 'c0de', 1, 'ok', 0, NULL, 1700000000, 4, 0, X'66617374'),
  ('matmul 512', 'naive', 'c0de', 1, 'time', 250000000, 'cut off', 1700000000, 0, 0, X''),
  ('matmul 512', 'elsewhere', 'c0de', 2, 'ok', 0, NULL, 1700000000, 4, 0, X'66617374'),
  ('', 'large', '', 1, 'ok', 0, NULL, 1700000000, 1024, 1,
   X'8008007afe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fe0100fa0100');
