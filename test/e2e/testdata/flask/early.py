from flask import request


def main():
    return request.args["name"]
