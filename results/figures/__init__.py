"""The blocks of the published pages. Each public function that takes `Studies` gives the Markdown of one block."""
