"""A self-contained HTML page for exploring a graph and its text."""

from .page import Page, render, render_records
from .template import is_page_file

__all__ = ["Page", "is_page_file", "render", "render_records"]
