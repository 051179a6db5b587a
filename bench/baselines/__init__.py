"""The same work as wsdist does, in other libraries. Each baseline runs in a separate process."""
