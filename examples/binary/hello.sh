#!/bin/sh
# The request's body is standard input, and standard output is the reply.
echo "Hello from a shell! You sent a $REQUEST_METHOD with $(wc -c | tr -d ' ') bytes."
