def main():
    return "plain"
