"""Reads and writes bags. Importing this does not import rosbags; opening a bag does."""

from anticip_ros.storage.bags.files import is_bag
from anticip_ros.storage.bags.reader import Bag, Message, read_bag
from anticip_ros.storage.bags.writer import BagWriter

__all__ = ["Bag", "BagWriter", "Message", "is_bag", "read_bag"]
