"""Make the manual's measured tables and figures again, from results/. It measures nothing."""

from pages import write_pages

if __name__ == "__main__":
    write_pages()
