-- The overview counts the verdicts, and looks for strategies that have traded, after every change.
CREATE INDEX reviews_by_verdict ON reviews (verdict, family, runs);
CREATE INDEX reviews_traded ON reviews (rank, name) WHERE forward IS NOT NULL;
