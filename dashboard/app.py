"""For `panel serve dashboard/app.py --address 127.0.0.1`."""

from kinesep_dashboard import Explorer

Explorer().servable(title="Kinesep")
