"""The pure rules of learning: runs become votes, votes judge patterns, and patterns get words."""
