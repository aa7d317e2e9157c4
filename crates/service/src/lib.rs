//! One service in virtual time: capacity, queue, starting pods and the stock HPA.
