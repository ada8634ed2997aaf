from tests.simulators.woocommerce.server import WooCommerce

__all__ = ["WooCommerce"]
