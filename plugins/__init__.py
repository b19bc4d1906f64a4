"""The built-in plugins. They load through entry points; their modules are not a public interface."""
