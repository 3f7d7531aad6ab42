from tests.review.routes import ANYONE, route

ROUTES = [route("setup", GET=ANYONE, POST=ANYONE)]
