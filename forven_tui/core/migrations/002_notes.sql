-- The brain's memory, in Forven's shape, and its lessons.

CREATE TABLE brain_memory (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    body TEXT NOT NULL,
    updated_at TEXT,
    updated_by TEXT
);

CREATE TABLE brain_memory_history (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    mutation_type TEXT NOT NULL,
    before_excerpt TEXT,
    after_excerpt TEXT,
    mutated_at TEXT NOT NULL,
    mutated_by TEXT
);

-- The whole text after a change, whether ours or Forven's. The time is part of the key because a
-- forven.db restored from a backup gives its ids out again.
CREATE TABLE brain_memory_texts (
    change_id INTEGER NOT NULL,
    mutated_at TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (change_id, mutated_at)
);

CREATE TABLE brain_lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    situation_pattern TEXT NOT NULL,
    lesson_text TEXT NOT NULL,
    confidence REAL NOT NULL CHECK (confidence BETWEEN 0 AND 1),
    evidence_decisions_json TEXT NOT NULL,
    created_at TEXT NOT NULL,
    created_by TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    updated_by TEXT NOT NULL,
    last_validated_at TEXT,
    deleted_at TEXT,
    revision INTEGER NOT NULL,
    situation_key TEXT NOT NULL,
    -- Both texts, split into words the way that searches are.
    words TEXT NOT NULL
);
CREATE INDEX brain_lessons_by_confidence ON brain_lessons (confidence, id);
CREATE INDEX brain_lessons_by_situation ON brain_lessons (situation_key);

-- What a lesson said before an edit or a deletion.
CREATE TABLE brain_lesson_versions (
    lesson_id INTEGER NOT NULL REFERENCES brain_lessons (id),
    revision INTEGER NOT NULL,
    situation_pattern TEXT NOT NULL,
    lesson_text TEXT NOT NULL,
    confidence REAL NOT NULL,
    evidence_decisions_json TEXT NOT NULL,
    deleted_at TEXT,
    PRIMARY KEY (lesson_id, revision)
);

-- Two indexes, since neither does both jobs: stems let "losing" find "loses", but only the words
-- as spelled let the half-typed "losi" find "losing".
CREATE VIRTUAL TABLE brain_lessons_fts USING fts5 (
    words, content = 'brain_lessons', content_rowid = 'id', tokenize = 'unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE brain_lessons_stems USING fts5 (
    words, content = 'brain_lessons', content_rowid = 'id', tokenize = 'porter unicode61 remove_diacritics 2'
);

CREATE TRIGGER brain_lessons_added AFTER INSERT ON brain_lessons BEGIN
    INSERT INTO brain_lessons_fts (rowid, words) VALUES (new.id, new.words);
    INSERT INTO brain_lessons_stems (rowid, words) VALUES (new.id, new.words);
END;

CREATE TRIGGER brain_lessons_reworded AFTER UPDATE OF words ON brain_lessons WHEN new.words != old.words BEGIN
    INSERT INTO brain_lessons_fts (brain_lessons_fts, rowid, words) VALUES ('delete', old.id, old.words);
    INSERT INTO brain_lessons_stems (brain_lessons_stems, rowid, words) VALUES ('delete', old.id, old.words);
    INSERT INTO brain_lessons_fts (rowid, words) VALUES (new.id, new.words);
    INSERT INTO brain_lessons_stems (rowid, words) VALUES (new.id, new.words);
END;
