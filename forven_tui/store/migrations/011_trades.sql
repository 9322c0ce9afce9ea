-- Who stored a trade's present figures. NULL from before that was kept.
ALTER TABLE trades ADD COLUMN imported_by TEXT;
