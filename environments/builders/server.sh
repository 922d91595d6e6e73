#!/bin/sh
# The builder images' /builder. That is how Fission's are started, and so every image but those of a short name.
exec fission-bundle --builder-server
