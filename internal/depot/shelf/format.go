package shelf

// Folder is where a shelf has its archives, below its root.
const Folder = layout
