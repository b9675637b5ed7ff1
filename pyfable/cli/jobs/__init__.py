"""What the commands do. Each is loaded when it runs, so that `--help` is instant."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
