-- A JSON list of the imports of trades that made a citation, so that undoing them undoes it.
-- NULL for one that was stated for the strategy itself.
ALTER TABLE strategy_citations ADD COLUMN imported_from TEXT;
