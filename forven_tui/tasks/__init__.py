"""Work that the brain or the operator hands to agents."""
