#!/bin/bash
# The account's home directory, without symbolic links, which a container would not follow.
cd && pwd -P
