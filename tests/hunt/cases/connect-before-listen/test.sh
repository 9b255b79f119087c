#!/bin/sh
exec /usr/bin/python3 "$(dirname "$0")/announce.py"
