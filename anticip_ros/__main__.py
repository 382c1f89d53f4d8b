import sys

from anticip_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
