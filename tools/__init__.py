"""Programs for those who develop tfcap. Run them from the checkout's root."""
