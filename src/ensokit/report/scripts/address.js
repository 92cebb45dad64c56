// The address holds the reader's choices in its query, and the section in its fragment, so that
// a link shows the same view.

function inAddress(key) {
  return new URLSearchParams(location.search).get(key);
}

function keepInAddress(values, node) {
  const address = new URL(location);
  for (const [key, value] of Object.entries(values)) {
    if (value === "") address.searchParams.delete(key);
    else address.searchParams.set(key, value);
  }
  if (node) address.hash = node.closest("section").id;
  try {
    history.replaceState(null, "", address);
  } catch {
    // A page that is shown inside a mail or a notebook has no address to change.
  }
}
