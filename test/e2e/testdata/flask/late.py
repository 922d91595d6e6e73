def main():
    from flask import request

    return request.args["name"]
