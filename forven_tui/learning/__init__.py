"""How a family's runs become hypotheses and skills."""
